import { translations } from './translations.ts';

/** Words that many pages use. */
export const useWords = translations({
  save: ['Save', '保存', '保存', '저장'],
  saved: ['Saved', '已保存', '保存しました', '저장했습니다'],
  cancel: ['Cancel', '取消', 'キャンセル', '취소'],
  delete: ['Delete', '删除', '削除', '삭제'],
  edit: ['Edit', '编辑', '編集', '편집'],
  create: ['Create', '创建', '作成', '만들기'],
  close: ['Close', '关闭', '閉じる', '닫기'],
  search: ['Search', '搜索', '検索', '검색'],
  retry: ['Try again', '重试', '再試行', '다시 시도'],
  loading: ['Loading', '加载中', '読み込み中', '불러오는 중'],
  loadMore: ['Show more', '显示更多', 'さらに表示', '더 보기'],
  name: ['Name', '名称', '名前', '이름'],
  copy: ['Copy', '复制', 'コピー', '복사'],
  copied: ['Copied', '已复制', 'コピーしました', '복사했습니다'],
  failed: ['That did not work', '操作未成功', '処理できませんでした', '처리하지 못했습니다'],
});
