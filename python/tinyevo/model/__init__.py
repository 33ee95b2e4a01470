"""Fitted networks and fronts as plain data, their formulas, and the model file."""
