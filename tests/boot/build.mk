SOAK_COMMANDS ?= 10000
SOAK_SEED ?= 1
SOAK_RESTARTS ?= 50000

.PHONY: soak
soak: all ## Random commands, sums and restarts (SOAK_COMMANDS, SOAK_SEED, SOAK_RESTARTS)
	PYTHONPATH=tests $(PYTHON) tests/boot/soak.py $(SOAK_COMMANDS) $(SOAK_SEED) $(SOAK_RESTARTS)
