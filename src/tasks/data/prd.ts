import { booleanMark, type DataFormat, groupIfAnyHas, labelsOf, numberOf, readRecord } from './record.ts';

const PASSES = booleanMark('passes');

/** Ralph's prd.json. */
export const prd: DataFormat = {
  name: 'prd',
  findList: (root) => root.fields?.get('userStories'),
  read(stories, source) {
    const entries = stories.map((story) => ({
      ...readRecord(source, story, PASSES, ['description', 'acceptanceCriteria', 'notes']),
      priority: numberOf(source, story, 'priority'),
      needs: labelsOf(source, story, 'dependsOn'),
    }));
    return groupIfAnyHas('dependsOn', entries);
  },
};
