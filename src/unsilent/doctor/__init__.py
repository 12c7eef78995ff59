"""Checks of the set-up, and of the endpoints that the user names. It never reads an address from a trace."""

from unsilent.doctor.endpoints import APIS, Api, check_endpoint
from unsilent.doctor.results import Check
from unsilent.doctor.setup import check_setup

__all__ = ["APIS", "Api", "Check", "check_endpoint", "check_setup"]
