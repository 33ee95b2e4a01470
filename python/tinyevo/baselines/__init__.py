"""The classic baselines: layered networks trained by gradient descent or Levenberg–Marquardt."""
