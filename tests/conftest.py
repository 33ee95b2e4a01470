from hypothesis import HealthCheck, settings

_REPEATABLE = {"database": None, "deadline": None, "suppress_health_check": list(HealthCheck)}

settings.register_profile("quick", derandomize=True, **_REPEATABLE)
# pytest --hypothesis-profile=fuzz
settings.register_profile("fuzz", max_examples=10_000, derandomize=False, **_REPEATABLE)
settings.load_profile("quick")
