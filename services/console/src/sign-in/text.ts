import { translations } from '../language/translations.ts';

export const useText = translations({
  title: ['Sign in', '登录', 'サインイン', '로그인'],
  key: ['API key', 'API 密钥', 'API キー', 'API 키'],
  keyHint: [
    'A tenant’s key, or the platform admin key.',
    '租户的密钥，或平台管理员密钥。',
    'テナントのキー、またはプラットフォーム管理者のキー。',
    '테넌트 키 또는 플랫폼 관리자 키를 입력하세요.',
  ],
  withKey: ['Sign in with the key', '使用密钥登录', 'キーでサインイン', '키로 로그인'],
  or: ['or', '或', 'または', '또는'],
  tenant: ['Tenant', '租户', 'テナント', '테넌트'],
  tenantHint: [
    'Only needed if it has a sign-on of its own.',
    '仅当该租户有自己的单点登录时才需填写。',
    '独自のシングルサインオンがある場合のみ必要です。',
    '자체 통합 로그인을 쓰는 경우에만 필요합니다.',
  ],
  signOn: ['Use single sign-on', '使用单点登录', 'シングルサインオンを使う', '통합 로그인 사용'],
  linkHint: [
    'Running Tenon yourself? This command prints a link that signs you in:',
    '自己运行 Tenon？以下命令会输出一个登录链接：',
    'ご自身で Tenon を動かしている場合は、次のコマンドでサインイン用のリンクを表示できます。',
    'Tenon을 직접 실행 중이라면 다음 명령으로 로그인 링크를 받을 수 있습니다.',
  ],
  back: ['Back to the console', '返回控制台', 'コンソールに戻る', '콘솔로 돌아가기'],
  notAKey: [
    'This is not a key: a key has only plain letters, digits and signs.',
    '这不是密钥：密钥只包含半角字母、数字和符号。',
    'キーではありません。キーに使われるのは半角の英数字と記号だけです。',
    '키가 아닙니다. 키에는 영문자, 숫자, 기호만 들어갑니다.',
  ],
  noAccess: [
    'You have no role here that can use the console. Ask an admin for one.',
    '你没有可使用控制台的角色，请联系管理员。',
    'コンソールを使えるロールがありません。管理者にお問い合わせください。',
    '콘솔을 사용할 수 있는 역할이 없습니다. 관리자에게 문의하세요.',
  ],
  noSignOn: [
    'Single sign-on is not set up. Check the tenant, or use a key.',
    '尚未配置单点登录。请检查租户，或使用密钥。',
    'シングルサインオンが設定されていません。テナントを確認するか、キーを使ってください。',
    '통합 로그인이 설정되어 있지 않습니다. 테넌트를 확인하거나 키를 사용하세요.',
  ],
  needsHttps: [
    'Single sign-on needs the console to be served over HTTPS.',
    '单点登录要求通过 HTTPS 访问控制台。',
    'シングルサインオンには HTTPS での接続が必要です。',
    '통합 로그인을 쓰려면 HTTPS로 접속해야 합니다.',
  ],
  notStartedHere: [
    'This sign-in was not started in this tab. Start it again.',
    '此次登录不是在本标签页发起的，请重新登录。',
    'このタブで開始されたサインインではありません。もう一度お試しください。',
    '이 탭에서 시작한 로그인이 아닙니다. 다시 시도하세요.',
  ],
  issuerRefused: (why: string) => [
    `The identity provider refused: ${why}`,
    `身份提供方拒绝了请求：${why}`,
    `ID プロバイダーに拒否されました: ${why}`,
    `ID 공급자가 거부했습니다: ${why}`,
  ],
});
