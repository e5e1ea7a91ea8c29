"""Uploaded photos: unpacking them, finding their faces, and erasing people."""
