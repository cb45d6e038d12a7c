"""Rows that published versions left out, and what their owners did about them."""
