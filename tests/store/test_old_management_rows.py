"""The management plane's rows are loaded as they are, whatever its models now ask of a request."""

from management.wire import HOME, Arm
from store.test_old_rows import rewrite


def test_settings_that_a_request_could_not_give_are_loaded(start, folder):
    batch = start()
    Arm(batch.server).ok("PATCH", HOME, {"properties": {"publicNetworkAccess": "Disabled"}})

    def age(group):
        account = group["accounts"][0][1]
        account["settings"] = (
            account["settings"]
            .replace('"Disabled"', '"Sometimes"')
            .replace('"keySource"', '"formerKeySource"')
        )

    rewrite(batch, folder, ["group"], age)

    shown = Arm(start().server).ok("GET", HOME)["properties"]
    assert shown["publicNetworkAccess"] == "Sometimes"
    assert shown["encryption"] == {"formerKeySource": "Microsoft.Batch"}
