"""Find or install a program and run it confined; one small adapter per program."""
