# The tests on a newer system than the host. They are not part of `make test`.

NEWER := $(BUILD)/newer
SUITE ?= trixie
NEWER_GOALS ?= test test-bochs

.PHONY: test-newer test-bochs

test-newer: dist ## Run the tests, and Bochs, in a Debian 13 root; needs root (SUITE, NEWER_GOALS)
	MAKEFLAGS= MAKELEVEL= sh tests/newer/in_root.sh $(SUITE) $(NEWER)/$(SUITE) $(TARBALL) $(NEWER_GOALS)

test-bochs: all ## Boot the ISO in Bochs
	@MAKEFLAGS= MAKELEVEL= $(PYTHON) -m pytest -c tests/pytest.ini --rootdir=. tests/newer/test_bochs.py
