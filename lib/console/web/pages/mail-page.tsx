import type { JSX } from 'preact';
import { Link } from 'wouter-preact';
import type { LocalMail } from '../../../approvals';
import { address } from '../api';
import { Empty, Loaded, PageHead } from '../layout';
import { useLive } from '../live';
import { runLink, useQuery } from '../navigation';
import { Ago, Plain } from '../values';

type Mail = Omit<LocalMail, 'html'>;

function Letter({ mail }: { mail: Mail }): JSX.Element {
  return (
    <article class="panel" aria-label="Message">
      <header>
        <div class="grow">
          <h2>{mail.subject}</h2>
          <p class="quiet">
            To {mail.to} · <Ago atMs={mail.atMs} /> · <Link href={runLink(mail)}>open the run</Link>
          </p>
        </div>
        {mail.linkPath && (
          <a class="button solid primary" href={mail.linkPath} target="_blank" rel="noreferrer">
            Follow the link
          </a>
        )}
      </header>
      <pre class="letter">{mail.text}</pre>
    </article>
  );
}

export function MailPage(): JSX.Element {
  const { id } = useQuery();
  return (
    <>
      <PageHead
        title="Mail"
        lead="What local runs would have sent. Nothing leaves this computer, and the links work."
      />
      <Loaded live={useLive<Mail[]>('/mail')}>
        {(mails) => {
          const open = mails.find((mail) => mail.id === id) ?? mails[0];
          if (!open)
            return (
              <Empty icon="mail" title="No mail">
                A local run writes mail when it reaches a gate or needs attention.
              </Empty>
            );
          return (
            <div class="columns mail">
              <nav class="panel letters" aria-label="Messages">
                {mails.map((mail) => (
                  <Link key={mail.id} href={address('/mail', { id: mail.id })} aria-current={mail === open} data-row>
                    <strong>
                      <Plain text={mail.subject} />
                    </strong>
                    <span class="quiet small">
                      {mail.to} · <Ago atMs={mail.atMs} />
                    </span>
                  </Link>
                ))}
              </nav>
              <Letter mail={open} />
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
