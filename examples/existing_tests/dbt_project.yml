name: existing_tests
profile: existing_tests

flags:
  send_anonymous_usage_stats: false
