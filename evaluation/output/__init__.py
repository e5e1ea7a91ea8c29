"""Tables as text, files, sentences and figures."""
