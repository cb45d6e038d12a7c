"""Followers are the models below a published one that are not published themselves. They are built after the publish."""
