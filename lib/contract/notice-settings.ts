/** The environment of the functions that tell people, beside the topic's. Each is optional. */
export const NoticeEnv = {
  /** The SES address that mail comes from. Without it, the topic's subscriptions carry the mail. */
  sender: 'SAGA_SENDER',
  /** The SES configuration set that counts bounces. */
  mailEvents: 'SAGA_MAIL_EVENTS',
  linkBase: 'SAGA_LINK_BASE',
  dashboardUrl: 'SAGA_DASHBOARD_URL',
} as const;
