"""Start the app. Streamlit reads the safe defaults from `.streamlit/` beside `app.py`."""

import runpy
import ssl
import sys
from argparse import Namespace

from classifier.classroom.serving import Serving
from classifier.core.errors import WorkbenchError
from classifier.core.locations import APP_FOLDER


def serve(arguments: Namespace) -> None:
    if arguments.no_code and not arguments.share:
        raise WorkbenchError("--no-code is for a shared server. Add --share.")
    check_sharing(arguments)
    if arguments.cluster:
        from classifier.jobs import cluster

        cluster.connect(arguments.cluster)  # Now, so that a wrong address gets one clear line.
    share = ("open" if arguments.no_code else "code") if arguments.share else ""
    Serving(share, arguments.url or "", arguments.cluster or "").apply()
    options = {
        "port": arguments.port,
        "headless": "true" if arguments.no_browser else None,
        "address": (arguments.address or "0.0.0.0") if arguments.share else None,
        "sslCertFile": arguments.certificate,
        "sslKeyFile": arguments.key,
    }
    flags = [f"--server.{name}={value}" for name, value in options.items() if value is not None]
    # In this process, so that a signal to the command reaches the server.
    sys.argv = ["streamlit", "run", str(APP_FOLDER / "app.py"), *flags]
    runpy.run_module("streamlit", run_name="__main__")


def check_sharing(arguments: Namespace) -> None:
    if not arguments.share and (arguments.url or arguments.address):
        raise WorkbenchError("--url and --address are for a shared server. Add --share.")
    if arguments.url and not arguments.url.startswith(("http://", "https://")):
        raise WorkbenchError("--url needs a whole address, such as https://class.example.org.")
    if arguments.certificate or arguments.key:
        _check_certificate(arguments)


def _check_certificate(arguments: Namespace) -> None:
    if not (arguments.certificate and arguments.key):
        raise WorkbenchError("HTTPS takes both --certificate and --key. Give the other too.")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
            arguments.certificate, arguments.key
        )
    except OSError as error:
        raise WorkbenchError(
            f"The certificate and key can't be used ({error.strerror}). Give a matching PEM pair."
        ) from error
