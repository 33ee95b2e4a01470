"""The two papers' experiments, as studies whose summaries hold the published figures too."""
