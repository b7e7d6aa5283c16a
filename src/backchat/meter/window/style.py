"""The window's look."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication, QFrame, QLabel

from backchat.meter.palette import COLOURS

_SHEET = """
QFrame#card {{ background: {card}; border: 1px solid {line}; border-radius: 10px; }}
QLabel#heading {{ color: {dim}; font-size: 11px; font-weight: 600; letter-spacing: 1px; }}
QLabel#dim {{ color: {dim}; }}
QLabel#figure {{ font-size: 24px; font-weight: 600; }}
QLabel#warning {{ color: {interruption}; background: #26241a; border-radius: 8px; padding: 8px 12px; }}
QPushButton {{ background: {line}; border: 0; border-radius: 6px; padding: 7px 12px; }}
QPushButton:hover {{ background: #354155; }}
QPushButton:disabled {{ color: #566275; background: {card}; }}
QPushButton::menu-indicator {{ image: none; width: 0; }}
QComboBox {{ background: {page}; border: 1px solid {line}; border-radius: 6px; padding: 4px 10px; }}
QComboBox:hover {{ border-color: {dim}; }}
QComboBox::drop-down {{ border: 0; }}
QPushButton#start {{ background: {speech}; color: {page}; font-size: 15px; font-weight: 700; padding: 9px; }}
QPushButton#start:checked {{ background: {alert}; }}
QPushButton#start:disabled {{ background: {line}; color: {dim}; }}
QCheckBox::indicator {{ width: 12px; height: 12px; border: 1px solid {dim}; border-radius: 4px; }}
QCheckBox::indicator:checked {{ background: {speech}; border-color: {speech}; }}
QTableView {{ background: {card}; border: 0; selection-background-color: {line}; selection-color: {text}; }}
QHeaderView::section {{ background: {card}; color: {dim}; padding: 4px 7px;
    border: 0; border-bottom: 1px solid {line}; }}
QTableView::item {{ padding: 0 4px; }}
QTabWidget::pane {{ border: 0; }}
QTabBar::tab {{ color: {dim}; background: none; padding: 6px 10px; border-bottom: 2px solid transparent; }}
QTabBar::tab:selected {{ color: {text}; border-color: {speech}; }}
QScrollBar {{ background: {card}; width: 8px; height: 8px; }}
QScrollBar::handle {{ background: {line}; border-radius: 4px; min-height: 24px; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
"""


def colour(name: str, alpha: float = 1.0) -> QColor:
    """One of the palette's by name, or any `#rrggbb`."""
    found = QColor(COLOURS.get(name, name))
    found.setAlphaF(alpha)
    return found


def apply(application: QApplication) -> None:
    application.setStyle("Fusion")
    palette, role = QPalette(colour("line"), colour("page")), QPalette.ColorRole
    for part in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(part, colour("text"))
        palette.setColor(QPalette.ColorGroup.Disabled, part, colour("dim"))
    palette.setColor(role.Base, colour("page"))
    palette.setColor(role.Highlight, colour("#2f6f57"))
    application.setPalette(palette)
    application.setStyleSheet(_SHEET.format(**COLOURS))


def label(text: str = "", kind: str = "") -> QLabel:
    """Never rich text: names from devices and bots end up in labels."""
    made = QLabel(text)
    made.setObjectName(kind)
    made.setTextFormat(Qt.TextFormat.PlainText)
    return made


def card() -> QFrame:
    made = QFrame()
    made.setObjectName("card")
    return made
