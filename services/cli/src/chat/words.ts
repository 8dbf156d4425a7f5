export const languages = ['en', 'zh', 'ja', 'ko'] as const;
export type Language = (typeof languages)[number];

const table = {
  placeholder: [
    'Ask anything, or type / for commands',
    '输入消息，或输入 / 查看命令',
    'メッセージを入力（/ でコマンド）',
    '메시지를 입력하세요 (/ 는 명령)',
  ],
  working: [
    'Working… Esc stops, a message steers',
    '处理中… Esc 停止，发送消息可调整方向',
    '作業中… Esc で停止、メッセージで軌道修正',
    '작업 중… Esc로 중지, 메시지로 방향 조정',
  ],
  stopped: ['Stopped.', '已停止。', '停止しました。', '중지했습니다.'],
  compacted: [
    'The conversation was compacted.',
    '对话已压缩。',
    '会話を圧縮しました。',
    '대화를 압축했습니다.',
  ],
  rewound: [
    'The conversation was rewound.',
    '对话已回退。',
    '会話を巻き戻しました。',
    '대화를 되감았습니다.',
  ],
  earlier: [
    'Earlier messages are not shown.',
    '更早的消息未显示。',
    'これより前のメッセージは省略しています。',
    '이전 메시지는 표시하지 않습니다.',
  ],
  approval: ['Approval needed', '需要批准', '承認が必要です', '승인이 필요합니다'],
  adminApproval: [
    'An admin’s approval is needed',
    '需要管理员批准',
    '管理者の承認が必要です',
    '관리자 승인이 필요합니다',
  ],
  risk: ['risk', '风险', 'リスク', '위험'],
  allow: ['y: allow', 'y：允许', 'y: 許可', 'y: 허용'],
  allowSession: [
    's: allow for this session',
    's：本会话内允许',
    's: このセッションで許可',
    's: 이 세션에서 허용',
  ],
  edit: ['e: edit', 'e：修改', 'e: 編集', 'e: 수정'],
  deny: ['n [reason]: deny', 'n [原因]：拒绝', 'n [理由]: 拒否', 'n [이유]: 거부'],
  thenEnter: [
    'Answer with a letter, then Enter.',
    '输入字母后按回车。',
    '文字を入力して Enter を押してください。',
    '글자를 입력하고 Enter를 누르세요.',
  ],
  allowed: ['Allowed.', '已允许。', '許可しました。', '허용했습니다.'],
  denied: ['Denied.', '已拒绝。', '拒否しました。', '거부했습니다.'],
  lapsed: [
    'The approval has lapsed.',
    '批准请求已失效。',
    '承認は失効しました。',
    '승인 요청이 만료되었습니다.',
  ],
  attached: [
    'Goes with your next message:',
    '将随下一条消息发送：',
    '次のメッセージに添付:',
    '다음 메시지에 첨부:',
  ],
  fileSent: ['A file for you:', '发给你的文件：', 'ファイルが届きました:', '받은 파일:'],
  attach: [
    'Send a file with the next message',
    '随下一条消息发送文件',
    '次のメッセージにファイルを添付',
    '다음 메시지에 파일 첨부',
  ],
  exit: [
    'Leave; a run goes on without you',
    '退出；运行会继续',
    '終了（実行は続きます）',
    '종료 (실행은 계속됩니다)',
  ],
  context: ['context', '上下文', 'コンテキスト', '컨텍스트'],
  resume: ['Go on with:', '继续对话：', '再開するには:', '이어서 하려면:'],
} satisfies Record<string, [en: string, zh: string, ja: string, ko: string]>;

export type Words = Record<keyof typeof table, string>;

export function wordsIn(language: string = new Intl.DateTimeFormat().resolvedOptions().locale): Words {
  const column = Math.max(
    languages.findIndex((known) => language.split('-')[0] === known),
    0,
  );
  return Object.fromEntries(Object.entries(table).map(([name, row]) => [name, row[column]])) as Words;
}
