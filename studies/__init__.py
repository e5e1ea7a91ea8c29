"""People and storage: study files, trials, raters, the researcher's pages and the API."""
