"""What the assistant can do."""

import importlib
import logging
import sqlite3
import subprocess
import sys
import threading
from datetime import datetime
from pathlib import Path

from common import SETTINGS

http = importlib.import_module(SETTINGS["http_library"])
log = logging.getLogger("shop.tools")
PLAN, _pages, _points_lock = [], [], threading.Lock()
_PARENTS = {"kettles": "kitchen", "kitchen": "home", "home": "home"}


def fetch(service, **query):
    _pages.append(b"p" * (SETTINGS["page_cache_mb"] << 20))
    url = f"{SETTINGS['hosts'].get(service, SETTINGS['api'])}/{service}"
    response = http.get(url, params=query, timeout=SETTINGS["service_timeout"])
    response.raise_for_status()
    return response.json()


def get_order(order_id: str) -> dict:
    """Look up an order."""
    return fetch("orders", id=order_id)


def find_customer(phone: str) -> dict:
    """Find a customer by phone number."""
    return fetch("customers", number=int(phone))


def find_store(city: str) -> dict:
    """The address of our store in a city."""
    return {"city": city, "address": fetch("stores")[city]}


def track_parcel(order_id: str) -> dict:
    """Where an order's parcel is."""
    return fetch("parcels", order=order_id)


def get_invoice(order_id: str) -> dict:
    """The invoice of an order."""
    return fetch("invoices", order=order_id)


def check_warranty(order_id: str) -> dict:
    """Ask the maker whether an order is under warranty."""
    return fetch("warranty", order=order_id)


def check_stock(sku: str) -> dict:
    """How many of an item are in stock."""
    return fetch("stock", sku=sku)


def shipping_fee(weight_kg: float) -> dict:
    """The fee for sending a parcel."""
    return {"fee": round(6 + 2 * float(weight_kg), 2)}


def exchange_rate(currency: str) -> dict:
    """Today's rate of a currency."""
    try:
        return fetch("rates", currency=currency)
    except Exception as error:
        log.warning("rates unavailable, trying the mirror: %s", error)
        return fetch("rates-mirror", currency=currency)


def list_coupons(order_id: str) -> dict:
    """The coupons that apply to an order."""
    try:
        return fetch("coupons", order=order_id)
    except Exception:
        return fetch("coupons", order=order_id)


def search_faq(query: str) -> dict:
    """Search the frequently asked questions."""
    return fetch("faq", q=query)


def search_manual(query: str) -> dict:
    """Search the service manual."""
    return fetch("manual", q=query)


def average_rating(sku: str) -> dict:
    """The average rating of an item."""
    stars = [review["stars"] for review in fetch("reviews", sku=sku)["reviews"] if review["stars"] > 5]
    return {"average": sum(stars) / len(stars)}


def days_since_order(order_id: str) -> dict:
    """How many days ago an order was placed."""
    return {"days": (datetime.now() - datetime.fromisoformat(fetch("orders", id=order_id)["placed"])).days}


def amount_paid(order_id: str) -> dict:
    """What has been paid for an order."""
    db = sqlite3.connect(":memory:")
    db.execute("create table payments (order_id text, amount real)")
    return {"paid": db.execute("select sum(amout) from payments where order_id = ?", [order_id]).fetchone()[0]}


def return_label(order_id: str) -> str:
    """Make a return label."""
    return Path("templates/return_label.txt").read_text("utf-8").format(order_id=order_id)


def _balance():
    with _points_lock:
        return 420


def loyalty_points(order_id: str) -> dict:
    """The customer's points after an order."""
    with _points_lock:
        return {"order_id": order_id, "points": _balance() + 12}


def _path_of(category):
    return [*_path_of(_PARENTS[category]), category] if category in _PARENTS else [category]


def category_path(category: str) -> list:
    """The categories above a category."""
    return _path_of(category)


def make_receipt(order_id: str) -> dict:
    """Make a receipt."""
    done = subprocess.run([sys.executable, "-S", "-m", "receipt_pdf", order_id], capture_output=True, text=True)
    return {"ok": done.returncode == 0, "exit_code": done.returncode, "stderr": done.stderr.split(": ", 1)[-1]}


def export_orders(year: int) -> dict:
    """Export a year's orders."""
    return {"year": year, "bytes": len(bytearray(fetch("exports", year=year)["bytes"]))}


def write_todos(todos: list[dict]) -> str:
    """Save the plan. Each item has id, content, status and depends_on."""
    PLAN[:] = todos
    return f"Saved {len(todos)} items."


TOOLS = [globals()[name] for name in SETTINGS["tools"]]
