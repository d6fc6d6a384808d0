"""The one reading loop that training, asking and evaluation share."""
