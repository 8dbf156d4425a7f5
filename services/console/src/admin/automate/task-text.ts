import type { Phrase } from '../../language/translations.ts';

export const taskText = {
  acceptance: ['Acceptance', '验收条件', '受け入れ条件', '수락 조건'],
  checks: ['Checks', '检查', 'チェック', '검사'],
  passed: ['Passed', '通过', '合格', '통과'],
  patch: ['Patch', '补丁', 'パッチ', '패치'],
  project: ['Project', '项目', 'プロジェクト', '프로젝트'],
  projects: ['Projects', '项目', 'プロジェクト', '프로젝트'],
  repairs: ['Repairs', '修复次数', '修正回数', '수정 횟수'],
  seconds: ['Time limit in seconds', '时限（秒）', '制限時間（秒）', '제한 시간(초)'],
  summary: ['The worker’s account', '执行者的说明', 'ワーカーの報告', '작업자의 보고'],
  task: ['Task', '任务', 'タスク', '작업'],
  tasks: ['Coding tasks', '编码任务', 'コーディングタスク', '코딩 작업'],
} satisfies Record<string, Phrase>;
