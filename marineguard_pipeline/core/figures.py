"""Numbers as people read them."""

from decimal import Decimal


def figure(value: float, digits: int = 3) -> str:
    """Rounded to significant digits, and never with an exponent."""
    return f"{Decimal(f'{value:.{digits - 1}e}'):,f}" if value else "0"
