"""The Slack app. `manifest` and `config` work without slack_bolt; the rest needs it."""
