"""The error that tallymark raises when something cannot be done or answered."""

from tallymark.model.findings import Finding, FindingStatus, Place
from tallymark.util.secret_detectors import mask_secrets


class CheckError(Exception):
    """Something could not be done or answered. It carries the reason, the remedy and, if there is one, the place."""

    def __init__(
        self, message: str, hint: str | None = None, place: Place | None = None, status: FindingStatus = "fail"
    ):
        super().__init__(message)
        self.message, self.hint, self.place, self.status = (
            mask_secrets(message),
            hint and mask_secrets(hint),
            place,
            status,
        )

    def to_finding(self, rule: str = "error", place: Place | None = None, id: str | None = None) -> Finding:
        return Finding(
            rule=rule, status=self.status, message=self.message, place=place or self.place, id=id, hint=self.hint
        )


def wrap_unexpected_error(error: BaseException) -> CheckError:
    """An exception that nothing expected, with the place that raised it."""
    frames = error.__traceback__
    while frames and frames.tb_next:
        frames = frames.tb_next
    where = f" in {frames.tb_frame.f_globals.get('__name__')}, line {frames.tb_lineno}" if frames else ""
    hint = "unless the machine is at fault, this is a bug in tallymark; please report it"
    return CheckError(f"tallymark stopped on {type(error).__name__}{where}: {error}", hint)
