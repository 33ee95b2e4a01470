"""The scikit-learn classifiers: one shared base, and a small subclass for each method."""
