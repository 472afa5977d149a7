"""The error that tallymark raises when something cannot be done or answered."""

from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.util.secret_detectors import mask_secrets

UNSHALLOW_HINT = "run `git fetch --unshallow`; in GitHub Actions, give the checkout `fetch-depth: 0`"


class CheckError(Exception):
    """Something could not be done or answered. It is often returned or stored as a value, as well as raised.

    `message` gives the reason and `hint` the remedy. Credentials are masked in both. `status` is that of the finding
    which reports the error.
    """

    def __init__(
        self, message: str, hint: str | None = None, place: Place | None = None, status: FindingStatus = "fail"
    ) -> None:
        super().__init__(message)
        self.message = mask_secrets(message)
        self.hint = mask_secrets(hint) if hint else hint
        self.place = place
        self.status = status

    def to_finding(self, rule: str = "error", place: Place | None = None, id: str | None = None) -> Finding:
        """Return a finding that reports this error. A place that is given overrides the error's own."""
        return Finding(
            rule=rule, status=self.status, message=self.message, place=place or self.place, id=id, hint=self.hint
        )


def wrap_unexpected_error(error: BaseException) -> CheckError:
    """Return a CheckError that reports an unexpected exception, with the module and line that raised it."""
    traceback = error.__traceback__
    while traceback and traceback.tb_next:
        traceback = traceback.tb_next
    origin = ""
    if traceback:
        module = traceback.tb_frame.f_globals.get("__name__")
        origin = f" in {module}, line {traceback.tb_lineno}"
    hint = "unless the machine is at fault, this is a bug in tallymark; please report it"
    return CheckError(f"tallymark stopped on {type(error).__name__}{origin}: {error}", hint)
