"""The published figures, in percent. Sets that the authors did not publish are not listed."""

# Garro, Sossa and Vázquez, "Diseño automático de redes neuronales artificiales mediante el uso del
# algoritmo de evolución diferencial (ED)", Polibits 46 (2012), 13–27.

# Table II: for each fitness, the least weighted error and its (population, bound, CR, F).
GARRO_SENSITIVITY = {
    "spiral": {"F1": (37.53, (100, 4, 0.5, 0.5)), "F2": (30.62, (100, 4, 0.1, 0.1))},
    "iris": {"F1": (2.56, (100, 4, 0.9, 0.9)), "F2": (2.16, (100, 4, 0.1, 0.9))},
    "wisconsin": {"F1": (2.09, (100, 2, 0.9, 0.9)), "F2": (2.04, (100, 2, 0.5, 0.5))},
    "pima": {"F1": (21.81, (50, 2, 0.9, 0.9)), "F2": (21.70, (100, 2, 0.9, 0.1))},
    "bupa": {"F1": (28.45, (50, 2, 0.5, 0.1)), "F2": (27.93, (100, 4, 0.9, 0.5))},
    "wine": {"F1": (1.83, (100, 2, 0.9, 0.5)), "F2": (2.37, (100, 2, 0.1, 0.9))},
    "glass": {"F1": (33.46, (50, 2, 0.9, 0.9)), "F2": (34.25, (100, 2, 0.1, 0.1))},
}
# The error of the one setting that was best over all ten sets.
GARRO_BEST_OVERALL = {"F1": 15.37, "F2": 14.83}

# Table III: neurons with each transfer function, over the 30 winners.
GARRO_FUNCTION_CODES = {
    "logistic": "LS",
    "tanh": "HT",
    "sine": "SN",
    "gaussian": "GS",
    "linear": "LN",
    "step": "HL",
}
GARRO_FUNCTION_COUNTS = {
    "spiral": (14, 11, 41, 8, 35, 5),
    "iris": (78, 12, 5, 18, 39, 24),
    "wisconsin": (99, 19, 11, 10, 26, 40),
    "pima": (75, 19, 13, 23, 32, 24),
    "bupa": (37, 27, 17, 23, 37, 23),
    "wine": (141, 44, 4, 28, 54, 50),
    "glass": (133, 50, 26, 43, 71, 65),
}

# Table IV: mean weighted recognition.
GARRO_METHODS = ("GD 1", "GD 2", "LM 1", "LM 2", "DE")
GARRO_RECOGNITION = {
    "spiral": (50.08, 50.14, 50.92, 50.14, 66.62),
    "iris": (93.23, 65.23, 97.91, 75.63, 96.41),
    "wisconsin": (96.77, 94.48, 96.93, 95.74, 97.47),
    "pima": (75.79, 72.76, 76.53, 76.09, 77.17),
    "bupa": (60.44, 57.65, 67.56, 66.26, 69.45),
    "wine": (98.29, 93.38, 96.86, 97.91, 95.95),
    "glass": (70.70, 68.54, 78.90, 79.84, 61.79),
}

# Figure 24: DE's worst and best run.
GARRO_EXTREMES = {
    "spiral": (57.66, 73.41),
    "iris": (91.60, 99.20),
    "wisconsin": (95.87, 98.77),
    "pima": (74.45, 79.45),
    "bupa": (62.43, 75.30),
    "wine": (91.19, 100.0),
    "glass": (47.04, 72.11),
}

# López, Rivera, Carmona and Pérez-Godoy, ESTYLF 2010, 441 ff.

# Tables 2–4: mean test accuracy for each number of units.
LOPEZ_UNITS = {"pima": range(2, 9), "wisconsin": range(2, 9), "wine": range(3, 13)}
LOPEZ_ACCURACY: dict[str, dict[str, tuple[float, ...]]] = {
    "pima": {
        "basic": (75.06, 74.79, 73.52, 74.57, 73.00, 75.44, 75.88),
        "elitist": (74.54, 75.64, 75.68, 75.07, 76.05, 75.16, 77.10),
    },
    "wisconsin": {
        "basic": (95.16, 96.37, 95.84, 96.50, 96.18, 95.84, 95.87),
        "elitist": (96.28, 96.79, 96.61, 97.23, 96.30, 96.86, 96.90),
    },
    "wine": {
        "basic": (89.36, 88.75, 93.33, 94.38, 94.67, 94.37, 94.08, 95.37, 98.61, 95.56),
        "elitist": (88.51, 93.71, 96.09, 94.58, 96.03, 95.10, 95.79, 96.27, 96.80, 97.22),
    },
}
