"""The meter's window. Only this package imports Qt."""
