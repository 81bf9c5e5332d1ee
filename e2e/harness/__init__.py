"""Starts real servers and browsers for the end-to-end tests."""
