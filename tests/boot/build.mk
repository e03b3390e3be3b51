SOAK_COMMANDS ?= 10000
SOAK_SEED ?= 1

.PHONY: soak
soak: all ## Type random commands at four CPUs (SOAK_COMMANDS=10000, SOAK_SEED)
	PYTHONPATH=tests $(PYTHON) tests/boot/soak.py $(SOAK_COMMANDS) $(SOAK_SEED)
