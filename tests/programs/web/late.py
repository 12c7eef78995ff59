"""The hooks are turned on by the application's module, while the server is loading it."""

import apps

import unsilent

unsilent.init()
asgi, wsgi = apps.bare_asgi, apps.bare_wsgi
