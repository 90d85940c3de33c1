"""Where classes come from and where results go: Gradescope, an LMS or a plain folder."""
