import { translations } from '../language/translations.ts';

export const useText = translations({
  image: ['Image, not loaded', '图片（未加载）', '画像（読み込みません）', '이미지(불러오지 않음)'],
  done: ['Done', '已完成', '完了', '완료'],
});
