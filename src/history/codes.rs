//! Declares the codes of the findings about history and incidents.

use crate::diagnostic::codes::codes;

codes! {
    NO_HISTORY "no-history" "An SLO without data would look as quiet as one that was never broken."
    "The SLO's query returned nothing for the whole period, so `backtest` has no figures for it and \
`backfill` nothing to write.

```console
$ slocc backtest --prometheus http://localhost:9090 --from 2020-01-01 --to 2020-02-01
warning[no-history]: api/availability has no data from 2020-01-01 00:00 to 2020-02-01 00:00 UTC
…
```

Check that the period is within the server's retention, and run `slocc validate --prometheus URL` \
to check the metric and its labels.";
    INVALID_INCIDENT "invalid-incident" "An incident at a guessed time would make good alerts look blind or noisy."
    "An entry of the `--incidents` file cannot be read, or names no SLO of these specs.

```csv
start,end,title
2027-01-09T03:00:00Z,2027-01-09T02:00:00Z,Database failover
```

Give each incident a `start` and a later `end`, such as `2027-01-09T02:00:00Z`.";
    RECENT_BACKFILL "recent-backfill" "Prometheus drops the samples in its memory that a loaded block overlaps, those of other metrics too."
    "`backfill` was asked for history newer than three hours, which Prometheus may not have written to a \
block yet.

```sh
slocc backfill --prometheus http://localhost:9090 --to $(date +%s) --out history.om
```

Leave `--to` out, or wait three hours before you move the blocks into the server's data folder.";
}
