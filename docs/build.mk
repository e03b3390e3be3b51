.PHONY: pictures
pictures: all ## Make the manual's pictures and dialogues again, from real runs
	MAKEFLAGS= MAKELEVEL= PYTHONPATH=tests $(PYTHON) tests/docs/pictures.py
