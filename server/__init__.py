"""The web application, its storage and its model workers."""
