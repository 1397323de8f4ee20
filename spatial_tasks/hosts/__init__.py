"""Adapters for the evaluation harnesses. Nothing else imports a host."""
