"""Fits a config to measurements of a real chip."""
