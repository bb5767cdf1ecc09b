import { DeleteItemCommand, DynamoDBClient, GetItemCommand, UpdateItemCommand } from '@aws-sdk/client-dynamodb';

/** Stands for the services that the examples call: what they did, by the idempotency key that they did it under. */
export interface Records {
  /** A second call with a key changes nothing, and returns what the first one stored. */
  create<T extends object>(key: string, record: T): Promise<T>;
  find(key: string): Promise<object | undefined>;
  /** Succeeds when there is no such record. */
  remove(key: string): Promise<void>;
}

function inTable(TableName: string): Records {
  const client = new DynamoDBClient({});
  return {
    async create(key, record) {
      const { Attributes } = await client.send(
        new UpdateItemCommand({
          TableName,
          Key: { id: { S: key } },
          UpdateExpression: 'SET body = if_not_exists(body, :body)',
          ExpressionAttributeValues: { ':body': { S: JSON.stringify(record) } },
          ReturnValues: 'ALL_NEW',
        }),
      );
      return JSON.parse(Attributes?.body?.S as string);
    },
    async find(key) {
      const { Item } = await client.send(
        new GetItemCommand({ TableName, Key: { id: { S: key } }, ConsistentRead: true }),
      );
      return Item && JSON.parse(Item.body?.S as string);
    },
    async remove(key) {
      await client.send(new DeleteItemCommand({ TableName, Key: { id: { S: key } } }));
    },
  };
}

/** The records of a local run or a test. They last as long as the process. */
export const memory = new Map<string, object>();

const inMemory: Records = {
  async create<T extends object>(key: string, record: T) {
    if (!memory.has(key)) memory.set(key, record);
    return memory.get(key) as T;
  },
  async find(key) {
    return memory.get(key);
  },
  async remove(key) {
    memory.delete(key);
  },
};

export const records: Records = process.env.RECORDS_TABLE ? inTable(process.env.RECORDS_TABLE) : inMemory;
