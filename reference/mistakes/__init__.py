"""The mistakes that feedback can name. Each function has one formula, with a switch for each."""
