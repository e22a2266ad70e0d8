# The Slack app for blink. docs/watch/slack.md says how to install it.
display_information:
  name: blink
  description: Tells you of broken links, and follows each one until it is fixed.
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
    bot_events:
      - reaction_added
      - message.channels
      - message.groups
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
