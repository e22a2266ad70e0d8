# The Slack app for blink. docs/slack.md says how to install it.
# Put your server's public address in place of https://blink.example.org, twice.
display_information:
  name: blink
  description: Tells you of broken links, and follows each one until it is mended.
  background_color: "#3b5bdb"
features:
  bot_user:
    display_name: blink
oauth_config:
  scopes:
    bot:
      - chat:write
      - reactions:read
      - channels:history
      - groups:history
settings:
  event_subscriptions:
    request_url: https://blink.example.org/notifications/slack/events
    bot_events:
      - reaction_added
      - message.channels
      - message.groups
  interactivity:
    is_enabled: true
    request_url: https://blink.example.org/notifications/slack/interactions
  org_deploy_enabled: false
  socket_mode_enabled: false
  token_rotation_enabled: false
