saga: tenant
description: Give a new tenant a name, a table and a settings file, by AWS calls alone.
key: "{% $input.signupId %}"
deadline: 30m
approvers:
  platform: [platform@example.com]
escalation: { to: platform }
defaults: { timeout: 10s }

# The stack sets these. A local run calls stand-ins.ts in place of AWS.
vars:
  registry: tenants
  registryArn: arn:aws:dynamodb:us-east-1:111111111111:table/tenants
  tablesArn: arn:aws:dynamodb:us-east-1:111111111111:table/tenant-*
  bucket: tenant-settings
  bucketArn: arn:aws:s3:::tenant-settings

input:
  type: object
  required: [signupId, tenant, plan]
  properties:
    signupId: { type: string }
    tenant: { type: string, pattern: "^[a-z][a-z0-9-]{2,30}$" }
    plan: { enum: [free, team] }

actions:
  claimName: { aws: "dynamodb:putItem", resources: ["{% $vars.registryArn %}"] }
  releaseName: { aws: "dynamodb:deleteItem", resources: ["{% $vars.registryArn %}"] }
  createTable: { aws: "dynamodb:createTable", resources: ["{% $vars.tablesArn %}"] }
  describeTable: { aws: "dynamodb:describeTable", resources: ["{% $vars.tablesArn %}"] }
  deleteTable: { aws: "dynamodb:deleteTable", resources: ["{% $vars.tablesArn %}"] }
  writeSettings: { aws: "s3:putObject", resources: ["{% $vars.bucketArn & '/*' %}"] }
  deleteSettings: { aws: "s3:deleteObject", resources: ["{% $vars.bucketArn & '/*' %}"] }

steps:
  # The claim holds the step's key: a retry passes the condition, and the undo cannot free another signup's name.
  - id: name
    do: claimName
    with:
      TableName: "{% $vars.registry %}"
      Item: { tenant: { S: "{% $input.tenant %}" }, claim: { S: "{% $key %}" } }
      ConditionExpression: attribute_not_exists(tenant) OR claim = :claim
      ExpressionAttributeValues: { ":claim": { S: "{% $key %}" } }
    rejects: [ConditionalCheckFailedException]
    undo:
      do: releaseName
      with:
        TableName: "{% $vars.registry %}"
        Key: { tenant: { S: "{% $input.tenant %}" } }
        ConditionExpression: claim = :claim
        ExpressionAttributeValues: { ":claim": { S: "{% $undoing.key %}" } }
      tolerates: [ConditionalCheckFailedException]

  # CreateTable takes no key, so the key goes in the name: the undo can only delete what this step made.
  - id: table
    do: createTable
    with:
      TableName: "{% 'tenant-' & $input.tenant & '-' & $substring($key, 0, 12) %}"
      BillingMode: PAY_PER_REQUEST
      KeySchema: [{ AttributeName: id, KeyType: HASH }]
      AttributeDefinitions: [{ AttributeName: id, AttributeType: S }]
    rejects: [LimitExceededException]
    undo:
      do: deleteTable
      with:
        TableName: "{% 'tenant-' & $input.tenant & '-' & $substring($undoing.key, 0, 12) %}"
      tolerates: [ResourceNotFoundException]
      retry: { attempts: 6, interval: 5s } # a table cannot be deleted while it is being created

  - id: ready
    do: describeTable
    with:
      TableName: "{% $steps.table.TableDescription.TableName %}"
    readOnly: true
    until: "{% $output.Table.TableStatus = 'ACTIVE' %}"
    every: 5s
    maxPolls: 60

  - id: settings
    do: writeSettings
    with:
      Bucket: "{% $vars.bucket %}"
      Key: "{% $input.tenant & '.json' %}"
      ContentType: application/json
      Body: "{% $string({ 'plan': $input.plan, 'table': $steps.ready.Table.TableName }) %}"
    rejects: [AccessDenied, NoSuchBucket]
    undo:
      do: deleteSettings
      with:
        Bucket: "{% $vars.bucket %}"
        Key: "{% $input.tenant & '.json' %}"

output:
  table: "{% $steps.ready.Table.TableName %}"
