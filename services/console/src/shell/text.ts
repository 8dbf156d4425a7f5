import { translations } from '../language/translations.ts';

export const useText = translations({
  navigation: ['Navigation', '导航', 'ナビゲーション', '탐색'],
  skip: ['Skip to content', '跳到正文', '本文へスキップ', '본문으로 건너뛰기'],
  account: ['Account', '账户', 'アカウント', '계정'],
  language: ['Language', '语言', '言語', '언어'],
  appearance: ['Appearance', '外观', '外観', '화면 모드'],
  light: ['Light', '浅色', 'ライト', '라이트'],
  dark: ['Dark', '深色', 'ダーク', '다크'],
  auto: ['Same as the system', '跟随系统', 'システムに合わせる', '시스템 설정'],
  addKey: ['Use another key', '使用其他密钥', '別のキーを使う', '다른 키 사용'],
  switchTo: (tenant: string) => [
    `Switch to ${tenant}`,
    `切换到 ${tenant}`,
    `${tenant} に切り替える`,
    `${tenant}(으)로 전환`,
  ],
  signOut: ['Sign out', '退出登录', 'サインアウト', '로그아웃'],
  admin: ['Admin', '管理员', '管理者', '관리자'],
  service: ['Service', '服务', 'サービス', '서비스'],
  member: ['Member', '成员', 'メンバー', '멤버'],
  auditor: ['Auditor', '审计员', '監査担当', '감사자'],
  platform: ['Platform admin', '平台管理员', 'プラットフォーム管理者', '플랫폼 관리자'],
  notFound: ['No such page', '页面不存在', 'ページが見つかりません', '페이지를 찾을 수 없습니다'],
  notFoundHint: [
    'The address is wrong, or your role does not include this page.',
    '地址有误，或你的角色无权访问此页面。',
    'アドレスが正しくないか、このページを開く権限がありません。',
    '주소가 잘못되었거나 이 페이지에 접근할 권한이 없습니다.',
  ],
});
