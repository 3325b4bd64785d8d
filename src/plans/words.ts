import { isFirstEdition, type Reading } from "./reading.ts";

/** What a word can mean in a plan. */
export type Meaning =
  /** Before a number, it names one story. */
  | "task"
  /** Before a number, it names stories that go after those of the one before. */
  | "phase"
  /** The heading of the work itself. */
  | "list"
  | "criteria"
  | "optional"
  | "later"
  | "cancelled"
  | "questions"
  /** The first is the one that we write. */
  | "done"
  | "status"
  /** A step that a person takes. */
  | "manual"
  /** The same, in words that may begin a sentence. */
  | "manualCheck"
  /** A section that speaks about the tasks, and may name them again. */
  | "reference"
  /** A section that says why, and holds no work. */
  | "background";

/** Each entry is a pattern, without regard to case. */
type Language = Partial<Record<Meaning, string>>;

/** The first edition knows only these words, so they stay as they are. */
export const ENGLISH = {
  task: "user story|story|task|ticket|issue|iteration",
  phase: "phase|stage|step|milestone|sprint|wave|part",
  criteria:
    "(?:(?:overall|global|final|manual|automated) )?(?:(?:success|acceptance|exit|completion|done) (?:criteria|metrics)|definition of done|done when|smoke (?:checks?|tests?)|(?:completion )?(?:verification|validation)(?: checklist| gates?)?|(?:final|closing) (?:checks?|checklist|review)|(?:quality|evidence) gates?)",
  optional: "optional",
  later: "future|later|someday|icebox|nice[ -]to[ -]haves?|stretch|post-?completion|post-?mvp",
  cancelled:
    "cancell?ed|dropped|deferred|postponed|abandoned|obsolete|superseded|skip(?:ped)?|out[ _-]of[ _-]scope|not[ _-](?:needed|planned|doing)|won['’]?t[ _-]?(?:do|fix)|on[ _-]hold",
  done: "complete|completed|done|pass|passed|passes|passing|closed|finished|resolved|implemented|merged|shipped",
  status: "status",
  reference:
    "notes|legend|format|dependencies|execution order|examples?|strategy|log|progress|summary|risks?|timeline|history|conventions",
} satisfies Language;

const LANGUAGES: Record<string, Language> = {
  english: ENGLISH,
  moreEnglish: {
    list: "(?:(?:implementation|development|remaining|open) )?(?:tasks?|to[ -]?dos?|subtasks|action items|work items|stories)(?: list| breakdown)?|implementation(?: steps| checklist| plan)?|(?:high|medium|low) priority",
    later:
      "(?:for |in (?:the )?)?(?:future|later)(?: (?:work|release|version|phase|enhancement|improvement|idea)s?)?|stretch goal|parked|shelved",
    questions: "(?:open|unresolved|outstanding|remaining) (?:questions?|decisions?)",
    manual:
      "(?:manual|human)(?: (?:e2e|ui|browser|smoke|visual|end-to-end))?(?: (?:test(?:s|ing)?|verif(?:y|ication)|validation|checks?|qa|steps?|actions?|smoke|sign-?off))?|manually|by hand|human review|user action|(?:needs|requires) (?:a )?(?:human|person)",
    manualCheck:
      "manually (?:test|verify|check|confirm|inspect|validate|review|smoke.test)|(?:test|verify|check|confirm) (?:manually|by hand)|(?:task: conductor - )?(?:user )?(?:manual|human) (?:\\S+ )?(?:test(?:s|ing)?|verification|validation|check|qa|smoke)(?=$|\\W\\W| (?:of|in|on|with|that|for|against|via|using|by|across|confirms|checklist|steps)\\b)",
    background:
      "overview|context|background|(?:goal|objective|reference|assumption|constraint|decision|principle)s?|problem|motivation|stack|contents",
  },
  chinese: {
    task: "子?任[务務]|(?:用[户戶])?故事",
    phase: "[阶階]段|步[骤驟]?|里程碑|迭代",
    list: "(?:实[施现]|开发)?(?:任[务務]|待[办辦](?:事[项項])?)(?:列表|清[单單]|分解|拆分)?|[实實][施现現](?:步[骤驟]|[计計][划劃])",
    criteria:
      "(?:最终|总体|整体)?(?:(?:[验驗]收|完成|成功)(?:[标標][准準]|条件|清[单單]|定义)|[验驗][收证證](?:清[单單])?)",
    optional: "可[选選](?:[项項]|功能|任[务務]|优化|增强)?|[选選]做",
    later:
      "(?:后续|後續|未[来來]|以[后後]|将来|远期)(?:工作|优化|優化|[计計规規][划劃]|[扩擴]展|改[进進]|功能|版本|迭代|再做)?",
    cancelled:
      "已取消|已?(?:[废廢放][弃棄]|跳[过過]|推迟|延[期后後]|搁置)|[暂暫][缓緩]|(?:[暂暫]时?|本期|本次)?不(?:[实實][现現]|做|支持|包含)(?:的\\p{L}{2})?|非目[标標]|不在范围内|范围外",
    questions: "(?:待确[认定]|待定|待讨论|开放|未决)(?:的?问题|事项)|待确认",
    done: "已完成|完成",
    status: "状态|狀態",
    manual: "(?:手[动動工]|人工)(?:[测測][试試]|[验驗][证證收]|[检檢]查|确认|操作)?",
    manualCheck: "(?:手[动動工]|人工)(?:[测測][试試]|[验驗][证證收]|[检檢]查)",
    reference: "依[赖賴]|[备備]注|注意事[项項]|[风風][险險]|示例|策略|[进進]度|[总總][结結]|[执執]行[顺順]序|日志",
    background: "概[述览]|背景|目[标標录]|[参參]考|技术栈",
  },
  japanese: {
    task: "タスク|(?:ユーザー)?ストーリー",
    phase: "フェーズ|ステップ|段階|手順|マイルストーン",
    list: "(?:実装)?タスク(?:一覧|リスト)?|実装(?:手順|計画|ステップ)|やること",
    criteria: "(?:受け?入れ?|完了|成功)(?:条件|基準)|完了の定義|検証",
    optional: "任意|オプション|オプショナル",
    later: "(?:将来|今後)(?:的?[のな]?(?:課題|拡張|対応|予定|改善))?|後回し",
    cancelled: "中止|キャンセル済み?|見送り|保留|延期|対象外|スコープ外|やらないこと",
    questions: "未(?:決|解決|確定)(?:の?(?:事項|質問|問題))?|要確認(?:事項)?",
    done: "完了|完了済み?|済み?",
    status: "ステータス|状態",
    manual: "(?:手動|目視)(?:で?(?:テスト|確認|検証))?",
    manualCheck: "(?:手動|目視)で?(?:テスト|確認|検証)",
    reference: "依存関係|備考|メモ|注意事項|リスク|進捗|戦略|実行順序",
    background: "概要|背景|目[的標次]|参考",
  },
  korean: {
    task: "작업|태스크|(?:사용자 )?스토리",
    phase: "단계|페이즈|스텝|마일스톤",
    list: "(?:작업|태스크|할 ?일)(?: ?목록)?|구현 (?:단계|계획)",
    criteria: "(?:완료|인수|수용|승인|성공|검증) ?(?:기준|조건)|검증",
    optional: "선택(?: ?사항|적)?|옵션",
    later: "(?:향후|추후)(?: (?:과제|계획|작업|개선|확장)(?: ?사항)?)?|나중에",
    cancelled: "취소됨|보류|연기됨?|제외(?: ?사항)?|범위 ?(?:외|밖)",
    questions: "(?:미결|미해결|열린) ?(?:사항|질문)",
    done: "완료|완료됨",
    status: "상태",
    manual: "수동(?:으로)?(?: ?(?:테스트|확인|검증))?",
    manualCheck: "수동(?:으로)? ?(?:테스트|확인|검증)",
    reference: "의존성|참고 ?사항|메모|리스크|위험|진행 ?상황|전략|요약",
    background: "개요|배경|목[표적차]|참고",
  },
  spanish: {
    task: "tarea|historia(?: de usuario)?",
    phase: "fase|etapa|paso|hito",
    list: "(?:lista de )?tareas|pendientes|(?:pasos de )?implementación",
    criteria:
      "criterios de (?:aceptaci[oó]n|[eé]xito|finalizaci[oó]n)|definici[oó]n de (?:hecho|terminado)|verificaci[oó]n(?: final)?",
    optional: "opcional(?:es)?",
    later: "(?:mejoras |trabajo |ideas )?futur[oa]s?|más adelante",
    cancelled: "(?:cancelad|descartad|pospuest|aplazad)[oa]s?|fuera del? alcance",
    questions: "(?:preguntas|cuestiones|dudas) (?:abiertas|pendientes)",
    done: "completado|complet(?:ad)?[oa]|hech[oa]s?|terminad[oa]s?|finalizad[oa]s?|completad[oa]s",
    status: "estado",
    manual: "(?:pruebas?|verificaci[oó]n) manual(?:es)?|(?:probar |verificar )?manualmente",
    manualCheck: "(?:probar|verificar|comprobar) manualmente",
    reference: "notas|dependencias|riesgos|ejemplos?|estrategia|progreso|resumen",
    background: "contexto|objetivos?|referencias",
  },
  portuguese: {
    task: "tarefa|hist[oó]ria(?: de usu[aá]rio)?",
    phase: "fase|etapa|passo|marco",
    list: "(?:lista de )?tarefas|a fazer|implementação",
    criteria:
      "crit[eé]rios de (?:aceita[cç][aã]o|aceite|sucesso|conclus[aã]o)|defini[cç][aã]o de pronto|verifica[cç][aã]o(?: final)?",
    optional: "opciona(?:l|is)",
    later: "(?:melhorias |trabalhos? )?futur[oa]s?|mais tarde",
    cancelled: "(?:cancelad|descartad|adiad)[oa]s?|fora d[oe] escopo",
    questions: "(?:perguntas|questões|dúvidas) (?:em aberto|abertas)",
    done: "concluído|conclu[ií]d[oa]|feit[oa]",
    status: "situação",
    manual: "(?:testes?|verifica[cç][aã]o) manua(?:l|is)|(?:testar |verificar )?manualmente",
    manualCheck: "(?:testar|validar) manualmente",
    reference: "notas|observações|dependências|riscos|exemplos?|estratégia|progresso|resumo",
    background: "visão geral|contexto|objetivos?|referências",
  },
  french: {
    task: "t[aâ]che|récit",
    phase: "[eé]tape|jalon|lot|partie",
    list: "(?:liste des )?t[aâ]ches|à faire|implémentation",
    criteria:
      "crit[eè]res d(?:['’]acceptation|e (?:succès|réussite|validation))|définition de (?:terminé|fini)|vérification(?: finale)?",
    optional: "optionnel(?:le)?s?|facultati(?:f|ve)s?",
    later: "(?:améliorations |évolutions )?future?s?|plus tard",
    cancelled: "(?:annulé|abandonné|reporté)e?s?|hors (?:périmètre|scope)",
    questions: "(?:questions|points) (?:ouverte?s|en suspens)",
    done: "terminé|terminée|faite?",
    status: "statut|état",
    manual: "(?:tests?|vérifications?) manuel(?:le)?s?|(?:tester |vérifier )?manuellement|manuel",
    manualCheck: "(?:tester|vérifier) manuellement",
    reference: "remarques|dépendances|risques|exemples?|stratégie|avancement|résumé",
    background: "contexte|objectifs?|références",
  },
  german: {
    task: "aufgabe|arbeitspaket",
    phase: "schritt|stufe|etappe|meilenstein|teil",
    list: "aufgaben(?:liste)?|umsetzung(?:sschritte|splan)?|implementierung",
    criteria: "(?:akzeptanz|abnahme|erfolgs)kriterien|abnahme|verifi(?:kation|zierung)",
    later: "später|zukunft|ausblick|zukünftige \\p{L}+",
    cancelled:
      "abgebrochen|verworfen|gestrichen|entfällt|zurückgestellt|verschoben|nicht im (?:umfang|scope)|nicht-ziele",
    questions: "offene (?:fragen?|entscheidungen)|rückfragen",
    done: "erledigt|fertig|abgeschlossen|umgesetzt",
    status: "stand",
    manual: "manuelle[rs]? (?:tests?|prüfung|verifikation)|manuell(?: (?:testen|prüfen))?",
    manualCheck: "manuell (?:testen|prüfen)",
    reference: "notizen|hinweise|abhängigkeiten|risiken|beispiele?|strategie|fortschritt|zusammenfassung",
    background: "überblick|übersicht|kontext|hintergrund|ziele?|referenzen",
  },
  russian: {
    task: "задача|задание|история",
    phase: "этап|фаза|шаг|часть|спринт",
    list: "задачи|список задач|реализация|план (?:работ|реализации)",
    criteria: "критерии (?:при[её]мки|готовности|успеха|завершения)|(?:финальная )?проверка",
    optional: "(?:опциональн|необязательн)(?:о|ая|ый|ые|ое)|по желанию",
    later: "позже|потом|на будущее|будущие \\p{L}+",
    cancelled: "(?:отмен[её]н|отложен)[аоы]?|не делаем|вне (?:рамок|скоупа)",
    questions: "открытые вопросы",
    done: "готово|(?:выполнен|заверш[её]н|сделан)[ао]?",
    status: "статус",
    manual: "ручн(?:ая проверка|ое тестирование|ой тест)|(?:проверить )?вручную",
    manualCheck: "(?:проверить|протестировать) вручную|вручную (?:проверить|протестировать)",
    reference: "заметки|примечания|зависимости|риски|примеры?|стратегия|прогресс|итоги?",
    background: "обзор|контекст|цел[ьи]|ссылки",
  },
};

/** Languages without spaces have no edge to a word. */
const NOT_IN_A_WORD = "[a-zà-ÿа-яё]";
const LONGEST = 300;

/** The words of some languages. Each pattern is made when it is first needed. */
export class Words {
  private readonly patterns = new Map<string, RegExp>();

  constructor(private readonly languages: Language[]) {}

  get isFirstEdition(): boolean {
    return !this.languages.length;
  }

  /** The whole text is a word with one of these meanings. */
  is(text: string, ...meanings: Meaning[]): boolean {
    return !!text && meanings.some((meaning) => this.fits(text.trim(), "^", meaning, "$"));
  }

  has(text: string, meaning: Meaning): boolean {
    return this.fits(text, `(?<!${NOT_IN_A_WORD})`, meaning, `(?!${NOT_IN_A_WORD})`);
  }

  begins(text: string, meaning: Meaning): boolean {
    return this.fits(text, "^", meaning, `(?!${NOT_IN_A_WORD})`);
  }

  /** The word for done, in the language of a word for status. */
  doneBeside(status: string): string {
    const language = this.languages.find((each) => new RegExp(`^(?:${each.status})$`, "i").test(status));
    return (language?.done ?? ENGLISH.done).replace(/\|.*/, "");
  }

  private fits(text: string, before: string, meaning: Meaning, after: string): boolean {
    const key = before + meaning + after;
    let pattern = this.patterns.get(key);
    if (!pattern) {
      const words = this.languages.flatMap((language) => language[meaning] ?? []).join("|") || "(?!)";
      pattern = new RegExp(`${before}(?:${words})${after}`, "iu");
      this.patterns.set(key, pattern);
    }
    return pattern.test(text.slice(0, LONGEST).normalize());
  }
}

const ALL = new Words(Object.values(LANGUAGES));
const NONE = new Words([]);

/** The first edition has its English in fixed patterns, and looks nothing up. */
export function wordsFor(reading: Reading): Words {
  return isFirstEdition(reading) ? NONE : ALL;
}
