"""What recognizers make of protected photos, and how much the photos changed."""
