slos:
  - name: availability
    description: A request ends without a server error.
    target: 99.9%
    sli:
      events:
        metric: http_requests_total
        bad: code=~"5.."

  - name: latency
    description: A request succeeds within half a second.
    target: 99%
    sli:
      latency:
        histogram: http_request_duration_seconds
        # One of the histogram's bucket boundaries.
        threshold: 500ms
        # Without this, a fast failure would count as good.
        good: code!~"5.."
