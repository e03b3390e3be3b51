$(FUZZ)/command_line: $(FUZZ)/obj/tests/unit/support/echo_commands.o
