"""The rooms of a household, and the skill that reaches from one into another."""
